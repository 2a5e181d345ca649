"""Language models behind one interface, with one reply cache."""
