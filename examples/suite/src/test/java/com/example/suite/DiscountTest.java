package com.example.suite;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest(properties = {"discount=5", "shop.password=hunter2-of-the-suite"})
class DiscountTest {
  @Autowired Prices prices;

  @Test
  void aDiscountIsTakenOff() {
    assertEquals(15, prices.ofBook());
  }
}
