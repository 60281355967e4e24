package dev.coldstart.marks;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** The rows, in a fixed number of slots. Each has one writer, so no thread waits for another. */
final class Recorder {
  static final int CAP = 256;
  static final int DROPPED = -1;

  /** The slots of the two rows that the cap never drops. */
  static final int FIRST = 0;

  static final int READY = CAP + 1;

  private final AtomicLong claimed = new AtomicLong();
  private final AtomicBoolean ready = new AtomicBoolean();
  private final AtomicReferenceArray<Row> rows = new AtomicReferenceArray<>(CAP + 2);

  /**
   * A span takes its slot when it begins, so the cap drops the short spans inside a long one and
   * not the long one.
   */
  int claim() {
    long number = claimed.incrementAndGet();
    return number <= CAP ? (int) number : DROPPED;
  }

  /** True for the first caller, who may then fill the slot {@link #READY}. */
  boolean claimReady() {
    return !ready.getAndSet(true);
  }

  Row fill(int slot, Row row) {
    rows.set(slot, row);
    return row;
  }

  Timeline timeline() {
    List<Row> filled = new ArrayList<>();
    for (int slot = 0; slot < rows.length(); slot++) {
      if (rows.get(slot) != null) {
        filled.add(rows.get(slot));
      }
    }
    // Of spans that end together, the inner one has ended first.
    filled.sort(
        Comparator.<Row>comparingLong(row -> row.atNanos).thenComparingLong(row -> row.totalNanos));
    return new Timeline(filled, Math.max(0, claimed.get() - CAP));
  }
}
