import org.jspecify.annotations.NullMarked;

/** SSH tunnels for Rockpool. */
@NullMarked
@SuppressWarnings("requires-automatic") // SSHD has no module descriptor
module io.rockpool.ssh {
  requires transitive io.rockpool;
  requires static com.google.errorprone.annotations;
  requires org.apache.sshd.osgi;
  // SSHD uses these, and as an automatic module cannot ask for them itself.
  requires java.management;
  requires java.rmi;
  requires org.bouncycastle.pkix;
  requires org.bouncycastle.provider;
  requires org.slf4j;

  exports io.rockpool.ssh;
}
