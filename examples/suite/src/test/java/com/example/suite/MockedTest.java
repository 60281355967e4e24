package com.example.suite;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.mockito.Mockito.when;

import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

@SpringBootTest
class MockedTest {
  @MockitoBean Prices prices;

  @Test
  void aPriceCanBeMadeUp() {
    when(prices.ofBook()).thenReturn(7);
    assertEquals(7, prices.ofBook());
  }
}
