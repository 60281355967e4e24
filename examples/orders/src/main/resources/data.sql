insert into orders (customer, country, cents) values
  ('north-depot', 'SE', 129900),
  ('harbour-shop', 'PT', 4550);
