"""Views of trees, models and runs. They draw what the layers below compute."""
