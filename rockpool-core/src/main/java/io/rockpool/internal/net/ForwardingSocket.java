package io.rockpool.internal.net;

import java.net.InetAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketException;

/**
 * Forwards the addresses and options that pgjdbc and TLS ask a connected socket for. A subclass
 * supplies the streams, the read timeout and closing.
 */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // the real socket does its own locking
public abstract class ForwardingSocket extends Socket {
  protected final Socket socket;

  protected ForwardingSocket(Socket socket) {
    super(Proxy.NO_PROXY);
    this.socket = socket;
  }

  @Override
  public boolean isConnected() {
    return socket.isConnected();
  }

  @Override
  public boolean isBound() {
    return socket.isBound();
  }

  @Override
  public InetAddress getInetAddress() {
    return socket.getInetAddress();
  }

  @Override
  public InetAddress getLocalAddress() {
    return socket.getLocalAddress();
  }

  @Override
  public int getPort() {
    return socket.getPort();
  }

  @Override
  public int getLocalPort() {
    return socket.getLocalPort();
  }

  @Override
  public int getSoLinger() throws SocketException {
    return socket.getSoLinger();
  }

  @Override
  public boolean getTcpNoDelay() throws SocketException {
    return socket.getTcpNoDelay();
  }

  @Override
  public void setTcpNoDelay(boolean value) throws SocketException {
    socket.setTcpNoDelay(value);
  }

  @Override
  public boolean getKeepAlive() throws SocketException {
    return socket.getKeepAlive();
  }

  @Override
  public void setKeepAlive(boolean value) throws SocketException {
    socket.setKeepAlive(value);
  }

  @Override
  public int getSendBufferSize() throws SocketException {
    return socket.getSendBufferSize();
  }

  @Override
  public void setSendBufferSize(int value) throws SocketException {
    socket.setSendBufferSize(value);
  }

  @Override
  public int getReceiveBufferSize() throws SocketException {
    return socket.getReceiveBufferSize();
  }

  @Override
  public void setReceiveBufferSize(int value) throws SocketException {
    socket.setReceiveBufferSize(value);
  }

  @Override
  public String toString() {
    return socket.toString();
  }
}
