package io.rockpool.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.commonmark.node.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManualTest {
  @TempDir Path classes;

  @Test
  void everyJavaBlockCompiles() throws IOException {
    List<Snippet> snippets = Page.all().stream().flatMap(page -> page.snippets().stream()).toList();
    assertThat(snippets).isNotEmpty().flatMap(snippet -> snippet.compile(classes)).isEmpty();
  }

  @Test
  void everyConnectionStringParses() throws IOException {
    assertThat(Page.all())
        .flatMap(page -> page.nodes(Node.class))
        .flatMap(ConnectionStrings::in)
        .hasSizeGreaterThan(20);
    assertThat(Page.all()).flatMap(ConnectionStrings::refusedOn).isEmpty();
  }

  @Test
  void aRefusedConnectionStringNamesPageAndLine() {
    Page page =
        page(
            """
            `options=-c%20work_mem%3D8MB` `postgres://h/d` `colour=red`
            `options=-c%20work_mem=8MB`
            `sslMode=require`
            ```java
            pools.connect("postgres://h/d" + "?sslmode=on");
            pools.connect("host=h port=x");
            ```
            """);
    assertThat(ConnectionStrings.refusedOn(page))
        .map(error -> error.substring(0, error.indexOf(": ")))
        .containsExactly(
            "docs/sample.md:2", "docs/sample.md:3", "docs/sample.md:4", "docs/sample.md:4");
  }

  @Test
  void everyRelativeLinkLeadsSomewhere() throws IOException {
    assertThat(Page.all()).isNotEmpty().flatMap(Page::brokenLinks).isEmpty();
  }

  @Test
  void everyTestThatIsNamedExists() throws IOException {
    assertThat(Page.all()).flatMap(new TestNames()::missingFrom).isEmpty();
  }

  @Test
  void theGuaranteesNameTheirTests() throws IOException {
    assertThat(Page.all()).flatMap(TestNames::on).hasSizeGreaterThan(20);
  }

  @Test
  void aBlockMayBeClassesMembersOrStatements() {
    List<String> blocks =
        List.of(
            "package shop;\nimport java.net.URI;\npublic class Shop { URI uri; Till till; }\nrecord Till() {}",
            "private static final int SIZE = 1;",
            "int count() { return pools.stats().pools(); }",
            "Database db = pools.connect(tenantUrl);",
            "try (Database db = pools.connect(url)) { return db.query(\"select 1\"); }");
    assertThat(blocks)
        .flatMap(code -> page("```java\n" + code + "\n```").snippets())
        .hasSameSizeAs(blocks)
        .flatMap(snippet -> snippet.compile(classes))
        .isEmpty();
  }

  @Test
  void aCompileErrorNamesPageAndLine() {
    Page page = page("# Title\n\n```java\nimport java.net.URI;\npools.open(url);\n```");
    assertThat(page.snippets().get(0).compile(classes))
        .singleElement()
        .asString()
        .startsWith("docs/sample.md:5: cannot find symbol");
  }

  @Test
  void aBrokenLinkNamesPageAndLine() {
    Page page =
        page(
            """
            # What `AUTO` does
            [a](#what-auto-does) [b](recipes.md#jooq) [c](../pom.xml) [d](https://example.com/x)
            [e](#gone) [f](recipes.md#gone)
            ![g](gone.svg)
            """);
    assertThat(page.brokenLinks())
        .containsExactly(
            "docs/sample.md:3: nothing at #gone",
            "docs/sample.md:3: nothing at recipes.md#gone",
            "docs/sample.md:4: nothing at gone.svg");
  }

  @Test
  void aMissingTestNamesPageAndLine() throws IOException {
    Page page =
        page("`ManualTest.everyJavaBlockCompiles` `Database.query`\n`ManualTest.page` `GoneTest`");
    assertThat(new TestNames().missingFrom(page))
        .containsExactly(
            "docs/sample.md:2: no test ManualTest.page", "docs/sample.md:2: no test GoneTest");
  }

  private static Page page(String markdown) {
    return Page.of(Page.ROOT.resolve("docs/sample.md"), markdown);
  }
}
