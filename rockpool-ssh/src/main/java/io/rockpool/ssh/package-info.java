/** SSH tunnels. Start at {@link io.rockpool.ssh.SshTunnel}. */
@NullMarked
package io.rockpool.ssh;

import org.jspecify.annotations.NullMarked;
