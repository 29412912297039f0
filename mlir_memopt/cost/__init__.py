"""What a rewrite costs and saves: live bytes, work and memory traffic."""
