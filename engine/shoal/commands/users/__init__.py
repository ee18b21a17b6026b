"""Users and groups: who one is, the accounts, and running as another."""
