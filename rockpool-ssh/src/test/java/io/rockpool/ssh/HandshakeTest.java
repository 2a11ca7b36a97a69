package io.rockpool.ssh;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.io.IoConnectFuture;
import org.apache.sshd.common.io.IoConnector;
import org.apache.sshd.common.io.IoSession;
import org.junit.jupiter.api.Test;

class HandshakeTest {
  @Test
  void aHostWhoseKeyIsRefusedBeforeTheCallerLooksWasStillReached() throws Exception {
    try (Bastion bastion = new Bastion(0);
        SshClient client = Handshake.startClient()) {
      stallCallersUntilTheirSessionsEnd(client);
      InetSocketAddress host =
          new InetSocketAddress(InetAddress.getLoopbackAddress(), bastion.server.getPort());

      assertThat(Handshake.presentedKey(client, host, new Waiter(), Waiter.deadline(20_000)))
          .isEqualTo(KeyUtils.getFingerPrint(bastion.ed25519Key.getPublic()));
    }
  }

  /** A busy machine does this to a caller now and then. */
  private static void stallCallersUntilTheirSessionsEnd(SshClient client) throws Exception {
    Field field = SshClient.class.getDeclaredField("connector");
    field.setAccessible(true);
    Object connector = field.get(client);
    field.set(
        client,
        Proxy.newProxyInstance(
            IoConnector.class.getClassLoader(),
            new Class<?>[] {IoConnector.class},
            (proxy, method, arguments) -> {
              Object result = method.invoke(connector, arguments);
              if (result instanceof IoConnectFuture future) {
                future.await();
                IoSession session = future.getSession();
                TunnelContract.eventually(() -> assertThat(session.isClosed()).isTrue());
              }
              return result;
            }));
  }
}
