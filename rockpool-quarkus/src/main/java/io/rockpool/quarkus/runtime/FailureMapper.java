package io.rockpool.quarkus.runtime;

import io.quarkus.arc.Arc;
import io.rockpool.tenant.TenantException;
import io.rockpool.tenant.Tenants;
import jakarta.annotation.Priority;
import jakarta.ws.rs.Priorities;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.ext.ExceptionMapper;
import jakarta.ws.rs.ext.Provider;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientConnectionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers with the status for a tenant that is unknown, missing or out of reach. The failure names
 * hosts and users, so it goes to the log and not to the caller. An application's mapper wins.
 */
public final class FailureMapper {
  private static final Logger log = LoggerFactory.getLogger(FailureMapper.class);
  private static final int LAST = Priorities.USER + 1000;

  private FailureMapper() {}

  private static Response answer(Exception failure) {
    int status = Arc.container().instance(Tenants.class).get().httpStatusOf(failure).orElse(500);
    Response.ResponseBuilder response = Response.status(status);
    if (status == 503) {
      log.warn("Answering 503: {}", failure.getMessage());
      response.header(HttpHeaders.RETRY_AFTER, 1);
    } else if (status == 500) {
      log.error("Answering 500", failure);
    }
    return response.build();
  }

  /** For a failure to look the tenant up. */
  @Provider
  @Priority(LAST)
  public static class OfLookup implements ExceptionMapper<TenantException> {
    @Override
    public Response toResponse(TenantException failure) {
      return answer(failure);
    }
  }

  /** For a connection that may be had later. */
  @Provider
  @Priority(LAST)
  public static class OfTransient implements ExceptionMapper<SQLTransientConnectionException> {
    @Override
    public Response toResponse(SQLTransientConnectionException failure) {
      return answer(failure);
    }
  }

  /** For a connection that was asked for with no tenant. */
  @Provider
  @Priority(LAST)
  public static class OfLasting implements ExceptionMapper<SQLNonTransientConnectionException> {
    @Override
    public Response toResponse(SQLNonTransientConnectionException failure) {
      return answer(failure);
    }
  }
}
