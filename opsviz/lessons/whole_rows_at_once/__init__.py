"""Lesson 25."""
