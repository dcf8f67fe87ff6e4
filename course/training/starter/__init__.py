"""The starting adapter, and the made-up services on which it learnt what every service needs."""
