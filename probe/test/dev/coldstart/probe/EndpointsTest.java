package dev.coldstart.probe;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class EndpointsTest {
  @Test
  void aMappingIsItsMethodsAndPaths() {
    String[][] cases = {
      {"{GET [/orders/{id}]}", "GET /orders/{id}"},
      {"{ [/error], produces [text/html]}", "/error"},
      {"{[GET, POST] [/a || /b], params [x], produces [a/b || c/d]}", "GET, POST /a || /b"},
      {"{GET /files/{name:[a-z]+}}", "GET /files/{name:[a-z]+}"},
    };
    for (String[] each : cases) {
      assertEquals(each[1], Endpoints.shortened(each[0]));
    }
  }
}
