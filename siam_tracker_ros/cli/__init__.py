"""The siam-tracker command."""
