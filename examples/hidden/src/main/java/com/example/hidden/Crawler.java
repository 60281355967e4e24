package com.example.hidden;

/** No bean, and never on the start-up thread. */
final class Crawler {
  private Crawler() {}

  static int crawl() {
    try {
      Thread.sleep(600);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    return 1;
  }
}
