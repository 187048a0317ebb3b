"""What the module needs before the hauberk wheel is installed."""
