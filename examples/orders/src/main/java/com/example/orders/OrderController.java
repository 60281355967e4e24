package com.example.orders;

import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

@RestController
class OrderController {
  private final OrderRepository orders;

  OrderController(OrderRepository orders) {
    this.orders = orders;
  }

  @GetMapping("/orders")
  List<Order> all() {
    return orders.findAll();
  }

  @GetMapping("/orders/{customer}")
  List<Order> of(@PathVariable String customer) {
    return orders.findByCustomer(customer);
  }

  @GetMapping("/turnover/{country}")
  long turnover(@PathVariable String country) {
    return orders.turnover(country);
  }
}
