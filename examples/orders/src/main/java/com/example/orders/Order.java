package com.example.orders;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

@Entity
@Table(name = "orders")
public class Order {
  @Id
  @GeneratedValue(strategy = GenerationType.IDENTITY)
  private Long id;

  private String customer;
  private String country;
  private long cents;

  protected Order() {}

  public Long getId() {
    return id;
  }

  public String getCustomer() {
    return customer;
  }

  public String getCountry() {
    return country;
  }

  public long getCents() {
    return cents;
  }
}
