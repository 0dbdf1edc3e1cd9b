"""What every suite shares. Standard library only, since rivals import it in their own Python."""
