"""Draws slides as PowerPoint's own shapes, on our template or a firm's."""
