package io.rockpool.internal.jdbc;

import static java.time.ZoneOffset.UTC;
import static java.util.Arrays.asList;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.SQLException;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

class ValuesTest extends OnOneConnection {
  private record Case(String type, String text, Object value) {
    Case(String type, String text) {
      this(type, text, text);
    }
  }

  private static final UUID ID = UUID.fromString("123e4567-e89b-12d3-a456-426614174000");
  private static final Instant NOON = Instant.parse("2024-02-29T12:00:00.123456Z");

  private static final List<Case> CASES =
      List.of(
          new Case("bool", "t", true),
          new Case("int2", "-7", -7),
          new Case("int4", "7", 7),
          new Case("int8", "7", 7L),
          new Case("oid", "4000000000", 4_000_000_000L),
          new Case("float4", "0.1", 0.1f),
          new Case("float8", "-Infinity", Double.NEGATIVE_INFINITY),
          new Case("numeric", "1.50", new BigDecimal("1.50")),
          new Case("numeric", "0.00", new BigDecimal("0.00")),
          new Case("numeric", "100000000", new BigDecimal("100000000")),
          new Case("numeric", "-0.000000000010", new BigDecimal("-0.000000000010")),
          new Case("numeric(30,2)", "1e25", new BigDecimal("1e25").setScale(2)),
          new Case("numeric", "NaN", Double.NaN),
          new Case("numeric", "Infinity", Double.POSITIVE_INFINITY),
          new Case("text", "{\"a\\\", NULL}"),
          new Case("text", "NULL"),
          new Case("varchar", ""),
          new Case("char(3)", "a", "a  "),
          new Case("name", "[x]"),
          new Case("bytea", "\\x00ff", new byte[] {0, -1}),
          new Case("uuid", ID.toString(), ID),
          new Case("json", "{\"a\":  [1]}"),
          new Case("jsonb", "[1,2]", "[1, 2]"),
          new Case("xml", "<a/>"),
          new Case("date", "2024-02-29", LocalDate.of(2024, 2, 29)),
          new Case("date", "1582-10-10", LocalDate.of(1582, 10, 10)),
          new Case("date", "0044-03-15 BC", LocalDate.of(-43, 3, 15)),
          new Case("date", "0005-02-29 BC", LocalDate.of(-4, 2, 29)),
          new Case("date", "infinity", LocalDate.MAX),
          new Case("date", "-infinity", LocalDate.MIN),
          new Case("time", "01:02:03.000004", LocalTime.of(1, 2, 3, 4000)),
          new Case("time", "24:00", LocalTime.MAX),
          new Case("timetz", "01:02+05:30", OffsetTime.parse("01:02+05:30")),
          new Case("timetz", "24:00-03", LocalTime.MAX.atOffset(ZoneOffset.ofHours(-3))),
          new Case(
              "timestamp", "1969-12-31 23:59:59.5", LocalDateTime.parse("1969-12-31T23:59:59.5")),
          new Case("timestamp", "0005-02-29 12:00 BC", LocalDateTime.of(-4, 2, 29, 12, 0)),
          new Case("timestamp", "infinity", LocalDateTime.MAX),
          new Case("timestamp", "-infinity", LocalDateTime.MIN),
          new Case("timestamptz", "2024-02-29 14:00:00.123456+02", NOON.atOffset(UTC)),
          new Case("timestamptz", "1800-01-01Z", OffsetDateTime.parse("1800-01-01T00:00Z")),
          new Case(
              "timestamptz", "0005-02-29 00:00Z BC", OffsetDateTime.parse("-0004-02-29T00:00Z")),
          new Case("timestamptz", "infinity", OffsetDateTime.MAX),
          new Case("timestamptz", "-infinity", OffsetDateTime.MIN),
          new Case("interval", "1 year 2 mons 3 days 04:05:06"),
          new Case("money", "1234.5", "$1,234.50"),
          new Case("bit", "1"),
          new Case("varbit", "0101"),
          new Case("inet", "10.0.0.0/8"),
          new Case("int4range", "[1,5)"),
          new Case("int4multirange", "{[1,5)}"),
          new Case("point", "(1,2.5)", "(1.0,2.5)"),
          new Case("refcursor", "portal"),
          new Case("mood", "{odd}"),
          new Case("item", "(1)"),
          new Case("age", "7", 7),
          new Case("adult", "18", 18));

  @Test
  void everyTypeReadsTheSameAsTextAndInBinaryAndBindsBack() throws SQLException {
    db.execute(
        """
        create type mood as enum ('{odd}');
        create domain age as int;
        create domain adult as age
        """);
    SoftAssertions softly = new SoftAssertions();
    db.begin();
    db.execute("set local time zone 'Asia/Kolkata'; set local lc_monetary = 'C'");
    for (Case c : CASES) {
      db.execute("savepoint before");
      softly.assertThatCode(() -> check(c)).as("%s", c).doesNotThrowAnyException();
      db.execute("rollback to before");
    }
    softly.assertAll();
  }

  private void check(Case c) throws SQLException {
    String table = "t" + CASES.indexOf(c);
    db.execute(
        """
        create table %1$s as select v, (select v where false) as nothing, array[v, null] as list,
          array[[v], [v]] as nested, (array[v])[2:] as empty, (select array[v] where false) as none
        from (select '%2$s'::%3$s as v) one
        """
            .formatted(table, c.text(), c.type()));
    Object v = comparable(c.value());
    List<Object> expected =
        asList(v, null, asList(v, null), List.of(List.of(v), List.of(v)), List.of(), null);
    Map<String, Object> row = Map.of();
    for (int run = 1; run <= 7; run++) { // the driver switches to binary after the fifth
      row = db.queryOne("select * from " + table).orElseThrow();
      assertThat(comparable(new ArrayList<>(row.values()))).as("run %d", run).isEqualTo(expected);
    }
    db.execute("insert into " + table + " values (?, ?, ?, ?, ?, ?)", row.values().toArray());
    assertThat(db.query("select distinct t::text from " + table + " t")).hasSize(1);
  }

  private static Object comparable(Object value) {
    if (value instanceof List<?> list) {
      return list.stream().map(ValuesTest::comparable).toList();
    }
    return value instanceof byte[] bytes ? Set.of(HexFormat.of().formatHex(bytes)) : value;
  }

  @Test
  @SuppressWarnings("JavaUtilDate")
  void javaTypesThatTheDriverLacksAreBound() throws SQLException {
    OffsetDateTime noon = NOON.atOffset(UTC);
    assertThat(value("select ?", NOON)).isEqualTo(noon);
    assertThat(value("select ?", NOON.atZone(ZoneId.of("Asia/Tokyo")))).isEqualTo(noon);
    assertThat(value("select ?", new Date(0))).isEqualTo(Instant.EPOCH.atOffset(UTC));
    assertThat(value("select ?", List.of(Instant.MIN, Instant.MAX)))
        .isEqualTo(List.of(OffsetDateTime.MIN, OffsetDateTime.MAX));
    assertThat(value("select ? + ?", NOON, Duration.ofMillis(-1500)))
        .isEqualTo(noon.minus(Duration.ofMillis(1500)));
    assertThat(value("select ?", Period.of(1, 2, 3))).isEqualTo("1 year 2 mons 3 days");
    assertThat(value("select ?", BigInteger.TEN)).isEqualTo(BigDecimal.TEN);
    assertThat(value("select ?", (Object[]) null)).isNull();

    db.execute("create type day as enum ('MONDAY')");
    assertThat(value("select 'MONDAY'::day = ?", DayOfWeek.MONDAY)).isEqualTo(true);
    assertThat(value("select 'MONDAY'::day = any(?)", Set.of(DayOfWeek.MONDAY))).isEqualTo(true);
  }

  @Test
  void collectionsAndArraysAreBoundAsArrays() throws SQLException {
    assertThat(value("select ?", (Object) new long[][] {{1}, {2}}))
        .isEqualTo(List.of(List.of(1L), List.of(2L)));
    assertThat(value("select ?", (Object) new UUID[] {ID, null})).isEqualTo(asList(ID, null));
    assertThat(value("select ?", List.<Number>of(1, 2L)))
        .isEqualTo(List.of(BigDecimal.ONE, BigDecimal.valueOf(2)));
    assertThat(value("select 1 = any(?)", List.of())).isEqualTo(false);
    assertThat(value("select ? = any(?)", ID, List.of(ID.toString()))).isEqualTo(true);
    assertFails("07006", () -> value("select ?", List.of(new Object())));
    List<Object> endless = new ArrayList<>();
    endless.add(endless);
    assertFails("54000", () -> value("select ?", endless));
  }

  @Test
  void stringsAndNullsWorkWhereTheServerCannotInferAType() throws SQLException {
    assertThat(value("select concat('%', ?, lower(?), ?)", "a", "B", null)).isEqualTo("%ab");
    assertThat(value("select ? is null or 1 = ?", null, null)).isEqualTo(true);
    assertThat(value("select ? IS NOT NULL", "a")).isEqualTo(true);
    assertThat(value("select ? is distinct from 1", (Object) null)).isEqualTo(true);
    assertThat(value("select jsonb_build_object(?, ?, 'n', ? + 1)", "k", "v", "1"))
        .isEqualTo("{\"k\": \"v\", \"n\": 2}");
    assertThat(value("select count(*) from unnest(?)", List.of("a", "b"))).isEqualTo(2L);
    assertThat(value("select /* ? */ concat('?', $$?$$, '{\"a\":1}'::jsonb ?? ?, ?)", "a", "!"))
        .isEqualTo("??t!");
    assertThat(db.execute("insert into item select ? where ? is null", "1", null)).isOne();
  }
}
