"""Methods that compare spelling."""
