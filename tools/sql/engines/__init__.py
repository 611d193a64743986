"""One module for each engine, with a class called Database."""
