"""Reference models and the papers' studies, registered through entry points like anyone else's."""
