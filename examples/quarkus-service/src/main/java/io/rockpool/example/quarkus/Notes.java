package io.rockpool.example.quarkus;

import io.rockpool.quarkus.AsTenant;
import jakarta.transaction.Transactional;
import jakarta.ws.rs.BadRequestException;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.util.stream.Collectors;

/** The notes of the request's tenant, one on each line. */
@Path("/notes")
@AsTenant
public class Notes {

  @GET
  public String list() {
    return Note.<Note>list("order by id").stream()
        .map(note -> note.body)
        .collect(Collectors.joining("\n"));
  }

  /** Adds all the lines or none. */
  @POST
  @Transactional
  public void add(String lines) {
    for (String line : lines.lines().toList()) {
      if (line.isBlank()) {
        throw new BadRequestException("A note is empty");
      }
      Note note = new Note();
      note.body = line;
      note.persistAndFlush();
    }
  }
}
