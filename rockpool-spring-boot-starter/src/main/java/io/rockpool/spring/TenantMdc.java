package io.rockpool.spring;

import io.rockpool.tenant.TenantListener;
import io.rockpool.tenant.Tenants;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** Keeps the current tenant's id in the logging context, under the key "tenant". */
record TenantMdc(Tenants tenants) implements TenantListener {
  private static final String KEY = "tenant";

  /** Ids often come from requests, and must not be able to start a log line of their own. */
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  @Override
  public Runnable switched() {
    String before = MDC.get(KEY);
    set(tenants.current().map(id -> UNPRINTABLE.matcher(id).replaceAll("?")).orElse(null));
    return () -> set(before);
  }

  private static void set(@Nullable String id) {
    if (id == null) {
      MDC.remove(KEY);
    } else {
      MDC.put(KEY, id);
    }
  }
}
