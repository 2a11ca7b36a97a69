package io.rockpool.hibernate;

import io.rockpool.tenant.TenantKey;
import io.rockpool.tenant.Tenants;
import org.hibernate.event.service.spi.EventListenerRegistry;
import org.hibernate.event.spi.AbstractSessionEvent;
import org.hibernate.event.spi.AutoFlushEvent;
import org.hibernate.event.spi.AutoFlushEventListener;
import org.hibernate.event.spi.DeleteContext;
import org.hibernate.event.spi.DeleteEvent;
import org.hibernate.event.spi.DeleteEventListener;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.LoadEvent;
import org.hibernate.event.spi.LoadEventListener;
import org.hibernate.event.spi.MergeContext;
import org.hibernate.event.spi.MergeEvent;
import org.hibernate.event.spi.MergeEventListener;
import org.hibernate.event.spi.PersistContext;
import org.hibernate.event.spi.PersistEvent;
import org.hibernate.event.spi.PersistEventListener;

/**
 * Refuses a session's work under another tenant where its connection would not notice: a read that
 * a cache answers, and a write that is sent only at the commit.
 */
record SessionGuard(Tenants tenants)
    implements LoadEventListener,
        PersistEventListener,
        MergeEventListener,
        DeleteEventListener,
        AutoFlushEventListener {

  void addTo(EventListenerRegistry registry) {
    registry.getEventListenerGroup(EventType.LOAD).prependListener(this);
    registry.getEventListenerGroup(EventType.PERSIST).prependListener(this);
    registry.getEventListenerGroup(EventType.MERGE).prependListener(this);
    registry.getEventListenerGroup(EventType.DELETE).prependListener(this);
    registry.getEventListenerGroup(EventType.AUTO_FLUSH).prependListener(this);
  }

  private void check(AbstractSessionEvent event) {
    Object identifier = event.getSession().getTenantIdentifierValue();
    if (identifier instanceof SessionKey session) {
      identifier = session.key();
    }
    tenants.checkSession(
        identifier instanceof TenantKey key ? key.id() : String.valueOf(identifier));
  }

  @Override
  public void onLoad(LoadEvent event, LoadType type) {
    check(event);
  }

  @Override
  public void onPersist(PersistEvent event) {
    check(event);
  }

  @Override
  public void onPersist(PersistEvent event, PersistContext cascade) {
    check(event);
  }

  @Override
  public void onMerge(MergeEvent event) {
    check(event);
  }

  @Override
  public void onMerge(MergeEvent event, MergeContext cascade) {
    check(event);
  }

  @Override
  public void onDelete(DeleteEvent event) {
    check(event);
  }

  @Override
  public void onDelete(DeleteEvent event, DeleteContext cascade) {
    check(event);
  }

  @Override
  public void onAutoFlush(AutoFlushEvent event) {
    check(event);
  }
}
