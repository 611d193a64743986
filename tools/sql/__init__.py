"""What the `sql` kind of tool needs. The parser and each driver are imported only when a call uses them."""
