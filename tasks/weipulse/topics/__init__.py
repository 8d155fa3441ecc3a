"""Topic classification by nearest neighbours."""
