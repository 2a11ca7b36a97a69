package io.rockpool.internal.net;

import io.rockpool.internal.target.Policy;
import java.net.InetAddress;
import java.util.concurrent.ThreadFactory;

/** A registry's network and its policy. */
public final class Resolver implements AutoCloseable {
  public final Policy policy;
  public final Network network;

  public Resolver(Policy policy, ThreadFactory factory) {
    this.policy = policy;
    this.network = new Network(InetAddress::getAllByName, (task, name) -> factory.newThread(task));
  }

  @Override
  public void close() {
    network.close();
  }
}
