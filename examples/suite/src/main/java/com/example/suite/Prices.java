package com.example.suite;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** Each context that does not mock it pays for it. */
@Component
class Prices {
  private final int discount;

  Prices(@Value("${discount:0}") int discount) throws InterruptedException {
    this.discount = discount;
    Thread.sleep(400);
  }

  int ofBook() {
    return 20 - discount;
  }
}
