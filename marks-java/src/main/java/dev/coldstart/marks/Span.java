package dev.coldstart.marks;

import java.util.concurrent.atomic.AtomicBoolean;

/** A span that is running. */
public final class Span implements AutoCloseable {
  static final Span DROPPED = new Span(null, Recorder.DROPPED, "", 0);

  final int slot;
  final String name;
  final long began;
  private final Session session;
  private final AtomicBoolean ended = new AtomicBoolean();

  Span(Session session, int slot, String name, long began) {
    this.session = session;
    this.slot = slot;
    this.name = name;
    this.began = began;
  }

  /** Ends the span. A second call does nothing. */
  @Override
  public void close() {
    if (session != null && !ended.getAndSet(true)) {
      session.end(this);
    }
  }
}
