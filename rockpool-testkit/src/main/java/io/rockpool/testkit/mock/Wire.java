package io.rockpool.testkit.mock;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;

/** A socket that carries messages. One thread reads it, and any may write. */
final class Wire implements AutoCloseable {
  private final Socket socket;
  private final DataInputStream in;
  private final DataOutputStream out;

  Wire(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
  }

  Message read() throws IOException {
    return read((char) in.readUnsignedByte());
  }

  /** Reads a message whose type is known. */
  Message read(char type) throws IOException {
    byte[] body = new byte[in.readInt() - 4];
    in.readFully(body);
    return new Message(type, new String(body, StandardCharsets.ISO_8859_1));
  }

  /** Whether all that has arrived is read, so that what it led to should be flushed. */
  boolean isQuiet() throws IOException {
    return in.available() == 0;
  }

  synchronized void write(Message message) throws IOException {
    if (message.type() != Message.STARTUP) {
      out.write(message.type());
    }
    out.writeInt(message.body().length() + 4);
    out.write(message.bytes());
  }

  synchronized void flush() throws IOException {
    out.flush();
  }

  void send(Message message) throws IOException {
    write(message);
    flush();
  }

  synchronized void declineEncryption() throws IOException {
    out.write('N');
    out.flush();
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
