"""Lesson 27."""
