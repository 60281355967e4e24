package com.example.orders;

import java.util.List;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Query;

public interface OrderRepository extends JpaRepository<Order, Long> {
  List<Order> findByCustomer(String customer);

  @Query("select coalesce(sum(o.cents), 0) from Order o where o.country = :country")
  long turnover(String country);
}
