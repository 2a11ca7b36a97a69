package io.rockpool.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Only a login runs a login trigger, so no target may do without one of its own. */
class LoginTriggerTest extends Neighbours {
  private static final Request WHO = sql("select current_setting('app.tenant')");
  private static final String REFUSE_C = "if tenant = 'c' then raise 'c is suspended'; end if";

  @BeforeAll
  static void needsLoginTriggers() {
    assumeTrue(SERVER.majorVersion() >= 17, "Login triggers came with PostgreSQL 17");
  }

  @BeforeEach
  void roomForEveryTenant() {
    pools = registries.build();
  }

  @AfterEach
  void dropTrigger() throws SQLException {
    asSuperuser("drop event trigger if exists greet");
  }

  private static void onLogin(String action) throws SQLException {
    asSuperuser(
        """
        create function greet() returns event_trigger language plpgsql as $$
          declare tenant text = current_setting('app.tenant', true);
          begin if tenant <> '' then %s; end if; end $$;
        create event trigger greet on login execute function greet()"""
            .formatted(action));
  }

  @Test
  void eachTenantHasTheRoleThatTheTriggerGivesIt() throws SQLException {
    String role = LOGIN.user() + "_";
    asSuperuser(forEachTenant("create role %s@ role %s".formatted(role, LOGIN.user())));
    outside(
        """
        create table note as select unnest('{a,b,c}'::text[]) as owner;
        alter table note enable row level security; grant select on note to public;
        create policy own on note using (owner = right(current_user, 1))""");
    onLogin("perform set_config('role', '%s' || tenant, false)".formatted(role));
    Request read = sql("select owner from note");
    assertThat(fresh(rowTenants().get(1), read)).isEqualTo("b");

    assertAnswersAsFresh(rowTenants(), read);
  }

  @Test
  void aTenantThatTheTriggerRefusesStaysOut() throws SQLException {
    onLogin(REFUSE_C);
    assertAnswersAsFresh(rowTenants().subList(0, 2), WHO);

    assertThatThrownBy(() -> pooled(rowTenants().get(2), WHO)).hasMessageContaining("suspended");
    assertAnswersAsFresh(rowTenants().subList(0, 2), WHO);
  }

  @Test
  void aTriggerThatIsNewEndsSharingByTheNextSurvey() throws SQLException {
    List<String> admitted = rowTenants().subList(0, 2);
    warm(admitted, WHO);

    onLogin(REFUSE_C);
    untilTheNextSurvey(admitted, WHO);

    assertThatThrownBy(() -> pooled(rowTenants().get(2), WHO)).hasMessageContaining("suspended");
  }

  @Test
  void whatTheTriggerSetOutlastsABorrowerThatWrites() throws SQLException {
    outside("create table entry (plan text default current_setting('app.plan', true))");
    onLogin("perform set_config('app.plan', 'plan of ' || tenant, false)");

    assertAnswersAsFresh(
        rowTenants().subList(0, 2), sql("insert into entry default values returning plan"));
  }
}
