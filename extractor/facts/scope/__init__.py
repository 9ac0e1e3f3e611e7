"""How far each denial, hedge and word of time reaches."""
