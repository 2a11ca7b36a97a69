package io.rockpool.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.rockpool.Database;
import io.rockpool.PoolRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A multi-tenant HTTP service on loopback: look the tenant up, connect, query, close. */
final class Service implements AutoCloseable {
  static final String TENANTS = "/tenants/";

  private final PoolRegistry pools;
  private final Map<String, String> catalog;
  private final String query;
  private final HttpServer server;
  private final ExecutorService workers;

  private record Reply(int status, String text) {}

  /** {@code catalog} maps a tenant's name to its connection string. */
  Service(PoolRegistry pools, Map<String, String> catalog, String query, int port, int threads) {
    this.pools = pools;
    this.catalog = catalog;
    this.query = query;
    // Otherwise Nagle's algorithm adds 40 ms to every reply.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    try {
      server =
          HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 256);
    } catch (IOException e) {
      throw new CannotStart("Cannot listen on port " + port + ": " + e.getMessage());
    }
    workers = Executors.newFixedThreadPool(threads);
    server.setExecutor(workers);
    server.createContext("/", this::handle);
    server.start();
  }

  private Reply tenant(String name) {
    String url = catalog.get(name);
    if (url == null) {
      return new Reply(404, "No such tenant. There are 1 to " + catalog.size() + ".");
    }
    try (Database db = pools.connect(url)) {
      return new Reply(200, answer(db, query));
    } catch (SQLTransientException e) {
      return new Reply(503, describe(e));
    } catch (SQLException e) {
      return new Reply(500, describe(e));
    }
  }

  static String answer(Database db, String query) throws SQLException {
    return String.valueOf(db.queryOne(query).orElseThrow().get("answer"));
  }

  /** Safe to show: Rockpool's exceptions hold no password and no connection string. */
  static String describe(SQLException e) {
    return e.getMessage() + " (SQLSTATE " + e.getSQLState() + ")";
  }

  private Reply route(String path) {
    if (path.startsWith(TENANTS)) {
      return tenant(path.substring(TENANTS.length()));
    }
    if (path.equals("/stats")) {
      return new Reply(200, pools.stats().toString());
    }
    return new Reply(path.equals("/") ? 200 : 404, "Try " + TENANTS + "1 or /stats.");
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Reply reply = route(exchange.getRequestURI().getPath());
      exchange.getResponseHeaders().set("Content-Type", "text/plain; charset=utf-8");
      exchange.getResponseHeaders().set("X-Content-Type-Options", "nosniff");
      if (exchange.getRequestMethod().equals("HEAD")) {
        exchange.sendResponseHeaders(reply.status, -1);
      } else {
        byte[] body = (reply.text + "\n").getBytes(UTF_8);
        exchange.sendResponseHeaders(reply.status, body.length);
        exchange.getResponseBody().write(body);
      }
    }
  }

  String address() {
    return "http://localhost:" + server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
    workers.shutdown();
  }
}
