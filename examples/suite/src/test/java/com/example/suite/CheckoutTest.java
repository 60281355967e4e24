package com.example.suite;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest
class CheckoutTest {
  @Autowired Prices prices;

  @Test
  void twoBooksCostTwiceAsMuch() {
    assertEquals(40, 2 * prices.ofBook());
  }
}
