package io.rockpool.spring.office;

import io.rockpool.spring.AsTenant;
import io.rockpool.spring.RockpoolAutoConfiguration;
import io.rockpool.spring.TenantAutoConfiguration;
import io.rockpool.spring.TenantFilter;
import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.TenantPausedException;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import jakarta.jms.ConnectionFactory;
import java.security.Principal;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.sql.DataSource;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.tomcat.autoconfigure.servlet.TomcatServletWebServerAutoConfiguration;
import org.springframework.boot.web.servlet.DelegatingFilterProxyRegistrationBean;
import org.springframework.boot.webmvc.autoconfigure.DispatcherServletAutoConfiguration;
import org.springframework.boot.webmvc.autoconfigure.WebMvcAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.annotation.EnableJms;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configuration.EnableWebSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.context.HttpSessionSecurityContextRepository;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** A service with a message listener, whose users are in its tenants' tables. */
@EnableJms
@EnableWebSecurity
@EnableTransactionManagement
@Import({Office.Desk.class, Office.Inbox.class, Office.Web.class})
@ImportAutoConfiguration({
  RockpoolAutoConfiguration.class,
  TenantAutoConfiguration.class,
  TomcatServletWebServerAutoConfiguration.class,
  DispatcherServletAutoConfiguration.class,
  WebMvcAutoConfiguration.class
})
class Office {
  static final PostgresServer server = PostgresServer.shared();
  static final Map<String, Tenant> logins = Map.of("a", furnished("a"), "b", furnished("b"));
  static final BlockingQueue<Throwable> listenerFailures = new LinkedBlockingQueue<>();

  static ConfigurableApplicationContext start() {
    return SpringApplication.run(
        Office.class,
        "--spring.main.banner-mode=off",
        "--server.address=127.0.0.1",
        "--server.port=0");
  }

  private static Tenant furnished(String id) {
    Tenant login = server.newTenant();
    server.execute(
        """
        set role %1$s;
        create table %1$s.letter (body text);
        create table %1$s.account as select 'ann' as name, '{noop}of-%2$s' as password
        """
            .formatted(login.user(), id));
    return login;
  }

  @Bean
  TenantDirectory directory() {
    return id -> {
      if (id.equals("paused")) {
        throw new TenantPausedException(id);
      }
      return logins.containsKey(id) ? logins.get(id).url() : null;
    };
  }

  @Bean
  JdbcClient jdbc(DataSource source) {
    return JdbcClient.create(source);
  }

  @Bean
  JdbcTransactionManager transactionManager(DataSource source) {
    return new JdbcTransactionManager(source);
  }

  /** The broker runs inside this JVM, and listens on no socket. */
  @Bean
  ConnectionFactory broker() {
    return new ActiveMQConnectionFactory("vm://office?broker.persistent=false&broker.useJmx=false");
  }

  @Bean
  DefaultJmsListenerContainerFactory jmsListenerContainerFactory(ConnectionFactory broker) {
    DefaultJmsListenerContainerFactory factory = new DefaultJmsListenerContainerFactory();
    factory.setConnectionFactory(broker);
    factory.setReceiveTimeout(50L);
    factory.setErrorHandler(listenerFailures::add);
    return factory;
  }

  @Bean
  TenantFilter tenantFilter(Tenants tenants) {
    return new TenantFilter(tenants, request -> request.getHeader("X-Tenant")).beforeSecurity();
  }

  /** As Boot registers it. Boot's own module would secure the other tests' applications too. */
  @Bean
  DelegatingFilterProxyRegistrationBean securityFilter() {
    var registration = new DelegatingFilterProxyRegistrationBean("springSecurityFilterChain");
    registration.setOrder(-100);
    return registration;
  }

  @Bean
  SecurityFilterChain security(HttpSecurity http) {
    return http.authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
        .httpBasic(
            basic -> basic.securityContextRepository(new HttpSessionSecurityContextRepository()))
        .build();
  }

  @Bean
  UserDetailsService users(JdbcClient jdbc) {
    String sql = "select password from account where name = ?";
    return name ->
        User.withUsername(name)
            .password(jdbc.sql(sql).param(name).query(String.class).single())
            .build();
  }

  interface Clerk {
    String userAt(@AsTenant String tenant);
  }

  static class Desk implements Clerk {
    private final JdbcClient jdbc;

    Desk(JdbcClient jdbc) {
      this.jdbc = jdbc;
    }

    @Override
    public String userAt(String tenant) {
      return jdbc.sql("select current_user").query(String.class).single();
    }
  }

  static class Inbox {
    private final JdbcClient jdbc;

    Inbox(JdbcClient jdbc) {
      this.jdbc = jdbc;
    }

    @JmsListener(destination = "letters")
    @Transactional
    void receive(String body, @AsTenant @Header(name = "tenant", required = false) String tenant) {
      jdbc.sql("insert into letter values (?)").param(body).update();
      if (body.equals("spam")) {
        throw new IllegalStateException("roll back");
      }
    }
  }

  @RestController
  static class Web {
    private final JdbcClient jdbc;
    private final Tenants tenants;
    private final TenantFilter filter;

    Web(JdbcClient jdbc, Tenants tenants, TenantFilter filter) {
      this.jdbc = jdbc;
      this.tenants = tenants;
      this.filter = filter;
    }

    @GetMapping("/me")
    String me(Principal user) {
      return user.getName() + " " + jdbc.sql("select current_user").query(String.class).single();
    }

    @GetMapping("/visit")
    String visit(@RequestParam String other) {
      return tenants.call(other, () -> jdbc.sql("oops").query(String.class).single());
    }

    @ExceptionHandler
    ErrorResponse anything(Exception failure) {
      return filter
          .responseFor(failure)
          .orElseGet(() -> ErrorResponse.create(failure, HttpStatus.CONFLICT, "our own"));
    }
  }
}
