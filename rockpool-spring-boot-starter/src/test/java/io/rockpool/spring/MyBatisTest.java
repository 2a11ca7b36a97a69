package io.rockpool.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rockpool.tenant.TenantDirectory;
import io.rockpool.tenant.Tenants;
import io.rockpool.testkit.PostgresServer;
import io.rockpool.testkit.Tenant;
import java.time.Duration;
import java.util.Map;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.One;
import org.apache.ibatis.annotations.Result;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.FetchType;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;

class MyBatisTest {
  static final PostgresServer server = PostgresServer.shared();
  static final Map<String, Tenant> logins =
      Map.of("a", server.newTenant(), "b", server.newTenant());

  @CacheNamespace(readWrite = false)
  interface Items {
    @Select("select name from item where id = #{id}")
    String name(int id);

    @Select("select 1 as id")
    @Result(property = "name", column = "id", one = @One(select = "name"))
    Order order();

    @Select("select 1 as id")
    @Result(
        property = "name",
        column = "id",
        one = @One(select = "name", fetchType = FetchType.LAZY))
    Order lazyOrder();
  }

  public static class Order {
    private String name;

    public String getName() {
      return name;
    }

    public void setName(String name) {
      this.name = name;
    }
  }

  @Intercepts(@Signature(type = Executor.class, method = "commit", args = boolean.class))
  static class OwnPlugin implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      return invocation.proceed();
    }
  }

  @ImportAutoConfiguration({RockpoolAutoConfiguration.class, TenantAutoConfiguration.class})
  static class App {
    @Bean
    TenantDirectory directory() {
      return id -> logins.get(id).url();
    }

    @Bean
    SqlSessionFactoryBean sessions(DataSource source) {
      SqlSessionFactoryBean factory = new SqlSessionFactoryBean();
      factory.setDataSource(source);
      factory.setPlugins(new OwnPlugin());
      return factory;
    }
  }

  final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext(App.class);
  final Tenants tenants = context.getBean(Tenants.class);
  Items items;

  @BeforeEach
  void stock() {
    logins.forEach(
        (id, login) ->
            server.execute(
                ("set role %1$s; drop table if exists %1$s.item;"
                        + " create table %1$s.item as select 1 as id, 'of %2$s' as name")
                    .formatted(login.user(), id)));
    SqlSessionFactory factory = context.getBean(SqlSessionFactory.class);
    factory.getConfiguration().addMapper(Items.class);
    items = new SqlSessionTemplate(factory).getMapper(Items.class);
  }

  @AfterEach
  void close() {
    context.close();
  }

  @Test
  void eachTenantHasItsOwnEntriesUntilItIsOffboarded() throws Exception {
    assertThat(tenants.call("a", () -> items.name(1))).isEqualTo("of a");
    assertThat(tenants.call("b", () -> items.name(1))).isEqualTo("of b");
    assertThatThrownBy(() -> items.name(1)).hasStackTraceContaining("No tenant is set");

    server.execute("update " + logins.get("a").user() + ".item set name = 'new'");
    assertThat(tenants.call("a", () -> items.name(1))).as("cached").isEqualTo("of a");
    tenants.offboard("a", Duration.ofSeconds(10), () -> {});
    assertThat(tenants.call("a", () -> items.name(1))).isEqualTo("new");
  }

  @Test
  void nestedSelectsAreKeptApartToo() {
    assertThat(tenants.call("a", items::order).getName()).isEqualTo("of a");
    assertThat(tenants.call("b", items::order).getName()).isEqualTo("of b");
  }

  @Test
  void lazyLoadUnderAnotherTenantIsRefused() {
    Order ofA = tenants.call("a", items::lazyOrder);
    assertThatThrownBy(() -> tenants.call("b", ofA::getName)).hasMessageContaining("lazy property");
    assertThat(tenants.call("a", () -> items.name(1))).isEqualTo("of a");
    assertThat(tenants.call("b", () -> items.lazyOrder().getName())).isEqualTo("of b");
  }
}
