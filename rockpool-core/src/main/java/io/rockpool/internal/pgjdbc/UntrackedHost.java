package io.rockpool.internal.pgjdbc;

import io.rockpool.internal.target.Address;
import org.jspecify.annotations.Nullable;
import org.postgresql.hostchooser.GlobalHostStatusTracker;
import org.postgresql.hostchooser.HostStatus;
import org.postgresql.util.HostSpec;

/**
 * A host for pgjdbc that leaves no trace in its status table.
 *
 * <p>That table is static, keeps every host ever tried, and is read only to choose among several
 * hosts, which we never ask for. So all our hosts look up as one entry, whose key is of pgjdbc's
 * own class and thus keeps none of ours loaded.
 */
final class UntrackedHost extends HostSpec {
  private static final HostSpec SHARED = new HostSpec("rockpool.invalid", 0);

  static {
    GlobalHostStatusTracker.reportHostStatus(SHARED, HostStatus.ConnectOK);
  }

  UntrackedHost(Address address) {
    super(address.host(), address.port());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof UntrackedHost || SHARED.equals(other);
  }

  @Override
  public int hashCode() {
    return SHARED.hashCode();
  }
}
