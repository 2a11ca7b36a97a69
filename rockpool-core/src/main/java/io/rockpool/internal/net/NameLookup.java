package io.rockpool.internal.net;

import java.net.InetAddress;
import java.net.UnknownHostException;

/** The system's resolver, or a test's. A lookup may block for any length of time. */
public interface NameLookup {
  InetAddress[] addressesOf(String name) throws UnknownHostException;
}
