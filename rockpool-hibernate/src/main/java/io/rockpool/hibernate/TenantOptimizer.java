package io.rockpool.hibernate;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.rockpool.tenant.Tenants;
import java.io.Serializable;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.id.IntegralDataTypeHolder;
import org.hibernate.id.enhanced.AccessCallback;
import org.hibernate.id.enhanced.InitialValueAwareOptimizer;
import org.hibernate.id.enhanced.Optimizer;
import org.hibernate.id.enhanced.OptimizerFactory;
import org.hibernate.id.enhanced.StandardOptimizerDescriptor;
import org.hibernate.sql.ast.tree.expression.Expression;

/**
 * One of Hibernate's own optimizers per tenant. A shared one would remember every tenant forever,
 * and make all of them wait on its lock while one slow database hands out a block. Public only
 * because Hibernate instantiates it by name.
 */
public abstract sealed class TenantOptimizer implements Optimizer, InitialValueAwareOptimizer {

  /** Stands in for {@code pooled}. */
  public static final class Pooled extends TenantOptimizer {
    public Pooled(Class<?> idType, int blockSize) {
      super(StandardOptimizerDescriptor.POOLED, idType, blockSize);
    }
  }

  /** Stands in for {@code pooled-lo}. */
  public static final class PooledLo extends TenantOptimizer {
    public PooledLo(Class<?> idType, int blockSize) {
      super(StandardOptimizerDescriptor.POOLED_LO, idType, blockSize);
    }
  }

  private final StandardOptimizerDescriptor kind;
  private final Class<?> idType;
  private final int blockSize;
  private volatile long initialValue = -1;

  /** Losing an entry only leaves a gap in that tenant's ids. */
  private final Cache<String, Optimizer> perTenant =
      Caffeine.newBuilder().maximumSize(Tenants.DEFAULT_MAX_CACHED).executor(Runnable::run).build();

  private TenantOptimizer(StandardOptimizerDescriptor kind, Class<?> idType, int blockSize) {
    this.kind = kind;
    this.idType = idType;
    this.blockSize = blockSize;
  }

  private Optimizer standard() {
    return OptimizerFactory.buildOptimizer(kind, idType, blockSize, initialValue);
  }

  @Override
  public Serializable generate(AccessCallback callback) {
    return perTenant.get(callback.getTenantIdentifier(), tenant -> standard()).generate(callback);
  }

  @Override
  public void reset() {
    perTenant.invalidateAll();
  }

  @Override
  public void injectInitialValue(long initialValue) {
    this.initialValue = initialValue;
  }

  @Override
  public IntegralDataTypeHolder getLastSourceValue() {
    throw new IllegalStateException("Each tenant has a source value of its own");
  }

  @Override
  public int getIncrementSize() {
    return blockSize;
  }

  @Override
  public boolean applyIncrementSizeToSourceValues() {
    return true;
  }

  @Override
  public int getAdjustment() {
    return standard().getAdjustment();
  }

  @Override
  public Expression createLowValueExpression(Expression value, SessionFactoryImplementor factory) {
    return standard().createLowValueExpression(value, factory);
  }
}
