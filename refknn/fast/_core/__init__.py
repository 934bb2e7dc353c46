"""What every topic builds on: arrays, threads, rules and neighbours."""
