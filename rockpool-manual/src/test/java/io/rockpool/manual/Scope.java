package io.rockpool.manual;

import io.micrometer.core.instrument.MeterRegistry;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import io.rockpool.tenant.Tenants;
import javax.sql.DataSource;

/** The variables that a snippet may use without declaring them. */
public abstract class Scope {
  public PoolRegistry pools;
  public Database db;
  public DataSource dataSource;
  public Tenants tenants;
  public MeterRegistry meterRegistry;
  public String url;
  public String tenantUrl;
  public String tenantId;

  /** A snippet's statements, if that is what it has. */
  public Object run() throws Exception {
    throw new UnsupportedOperationException("This snippet only declares things");
  }
}
