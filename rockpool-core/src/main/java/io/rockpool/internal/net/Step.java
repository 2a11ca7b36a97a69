package io.rockpool.internal.net;

/** The steps of a login, in order. */
public enum Step {
  STRING,
  POLICY,
  NAME,
  TUNNEL,
  TCP,
  TLS,
  PASSWORD,
  DATABASE
}
