package io.rockpool.example;

import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Ordinary data access: the filter has set the tenant. */
@RestController
@RequestMapping(path = "/notes", headers = "X-Tenant")
class NoteController {
  record Note(long id, String body) {}

  private final JdbcClient jdbc;

  NoteController(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  @GetMapping
  List<Note> latest() {
    return jdbc.sql("select id, body from note order by id desc limit 100")
        .query(Note.class)
        .list();
  }

  @PostMapping
  @ResponseStatus(HttpStatus.CREATED)
  Note add(@RequestParam String body) {
    return jdbc.sql("insert into note (body) values (?) returning id, body")
        .param(body)
        .query(Note.class)
        .single();
  }
}
