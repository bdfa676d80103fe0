"""What people read. The modules here make summaries, and the packages make maps, reports, figures and slides."""
