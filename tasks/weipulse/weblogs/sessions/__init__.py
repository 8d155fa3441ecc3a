"""From stored hits to sessions, completed paths and transactions."""
